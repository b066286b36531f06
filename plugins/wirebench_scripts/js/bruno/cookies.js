// `bru.cookies`. It works on a copy of Python's jar, and notes each change as a `Set-Cookie`.
const { watching } = require("core/rejections");
const { readable } = require("bruno/headers");
const { fill } = require("bruno/variables");

function addressOf(url) {
  const parts = /^(https?):\/\/(?:[^/@]*@)?(\[[^\]]*\]|[^/:?#]+)[^/?#]*([^?#]*)/i.exec(fill(url));
  if (!parts) throw new Error("A cookie needs a URL that starts with http:// or https://.");
  return { scheme: parts[1], host: parts[2].toLowerCase(), path: parts[3] || "/" };
}

/** Each takes a callback as its last argument, or else returns a promise. */
const asynchronous = (action) => watching(async (...given) => {
  const callback = typeof given.at(-1) === "function" ? given.pop() : undefined;
  let result;
  try {
    result = action(...given);
  } catch (error) {
    if (!callback) throw error;
    return callback(error);
  }
  await callback?.(null, result);
  return result;
});

exports.api = (listed, ownUrl, changes) => {
  let cookies = listed.map(({ name, host_only: hostOnly, ...others }) => ({ key: name, hostOnly, httpOnly: false, ...others }));

  function note({ key, value, domain, path, hostOnly, secure }, lifetime) {
    const flags = [`Path=${path}`, !hostOnly && `Domain=${domain}`, secure && "Secure", lifetime];
    changes.push([`https://${domain}/`, [`${key}=${value}`, ...flags.filter(Boolean)].join("; ")]);
  }

  function at(url) {
    const { scheme, host, path } = addressOf(url);
    return cookies.filter((each) =>
      (host === each.domain || (!each.hostOnly && host.endsWith(`.${each.domain}`))) &&
      `${path}/`.startsWith(each.path.replace(/\/?$/, "/")) && (scheme === "https" || !each.secure));
  }

  function remove(gone) {
    gone.forEach((cookie) => note(cookie, "Max-Age=0"));
    cookies = cookies.filter((cookie) => !gone.includes(cookie));
  }

  function set(url, given, value) {
    const { name, ...fields } = typeof given === "string" ? { key: given, value } : given;
    const cookie = { key: name, value: "", path: "/", secure: false, httpOnly: false, hostOnly: !fields.domain, ...fields };
    if (!cookie.key) throw new Error("A cookie needs a key.");
    cookie.domain = (cookie.domain ?? addressOf(url).host).replace(/^\./, "");
    cookies = [...cookies.filter((each) => ["key", "domain", "path"].some((part) => each[part] !== cookie[part])), cookie];
    note(cookie, cookie.maxAge !== undefined && `Max-Age=${cookie.maxAge}`);
  }

  const actions = {
    getCookies: at,
    getCookie: (url, key) => at(url).find((each) => each.key === key) ?? null,
    hasCookie: (url, key) => at(url).some((each) => each.key === key),
    setCookie: set,
    setCookies: (url, all) => all.forEach((each) => set(url, each)),
    deleteCookie: (url, key) => remove(at(url).filter((each) => each.key === key)),
    deleteCookies: (url) => remove(at(url)),
    clear: () => remove(cookies),
  };
  const jar = Object.fromEntries(Object.entries(actions).map(([name, action]) => [name, asynchronous(action)]));
  const own = (action) => (...given) => action(ownUrl(), ...given);
  return {
    ...readable(own(at)),
    idx: (index) => at(ownUrl())[index],
    toString: () => at(ownUrl()).map(({ key, value }) => `${key}=${value}`).join("; "),
    add: own(jar.setCookie),
    upsert: own(jar.setCookie),
    remove: own(jar.deleteCookie),
    delete: own(jar.deleteCookie),
    clear: own(jar.deleteCookies),
    jar: () => jar,
  };
};
