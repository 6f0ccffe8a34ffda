// Talk to `foldwise mark`.

const PATIENCE_MS = 15000;
const token = new URLSearchParams(location.search).get("token");

/** Never throws: a reply has `problem` unless the server has done what was asked. */
export async function request(action, content) {
  try {
    const response = await fetch(`/${action}?token=${token}`, {
      method: "POST",
      body: JSON.stringify(content),
      referrerPolicy: "same-origin", // Or else the browser would hide the page's origin from our own server.
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const reply = await response.json();
    return response.ok ? reply : { problem: "The server refused.", ...reply, status: response.status };
  } catch {
    return { problem: "The server does not answer. Start `foldwise mark` again, and open its new address." };
  }
}
