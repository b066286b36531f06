// Files on their way between the user's disk and the server, which has them in base64.

import { call } from "../api.js";
import { element } from "../dom.js";

const DOWNLOAD_MS = 60_000;

export function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(";base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** `{name, type, content}`. If the user cancels, it never resolves. */
export async function chosenFile() {
  const field = element("input", { type: "file" });
  await new Promise((resolve) => {
    field.onchange = resolve;
    field.click();
  });
  const [file] = field.files;
  return { name: file.name, type: file.type, content: await encoded(file) };
}

export async function bytesOf(source) {
  const { content } = await call("response bytes", source);
  return Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
}

/** Its type is never the server's, so that no browser opens it as a page of this origin. */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** Drawn on a canvas, since the content policy loads no image from a response. */
export async function picture(bytes) {
  const image = await createImageBitmap(new Blob([bytes]));
  const { width, height } = image;
  const canvas = element("canvas", { width, height, role: "img", "aria-label": "The body" });
  canvas.getContext("2d").drawImage(image, 0, 0);
  return canvas;
}
