// Calls the server's verbs, with the token from the printed link.

/** Moves a token out of the address bar, into storage that only the tabs of this server can read. */
export function claimToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
}

/** Resolves to the verb's result, or rejects with an Error that has the server's `code`. */
export async function call(command, input = {}) {
  let response;
  try {
    response = await fetch(`api/${command.replaceAll(" ", "/")}`, {
      method: "POST",
      headers: {
        authorization: `Bearer ${localStorage.getItem("token")}`,
        "content-type": "application/json",
      },
      body: JSON.stringify(input),
    });
  } catch {
    throw failure("disconnected", "The server has stopped. Run “wirebench ui” again.");
  }
  if (response.status === 401) {
    throw failure("unauthorized", "Open the link that “wirebench ui” printed: it holds the token.");
  }
  const result = await response.json();
  if (!response.ok) throw failure(result.code, result.message);
  return result;
}

/** Like `call`, for a list that is read again and again: an overtaken answer never arrives. */
export function newestCall(command) {
  let newest;
  return (input) =>
    new Promise((resolve, reject) => {
      const mine = call(command, input);
      newest = mine;
      mine.then(
        (result) => mine === newest && resolve(result),
        (error) => mine === newest && reject(error),
      );
    });
}

function failure(code, message) {
  return Object.assign(new Error(message), { code });
}
