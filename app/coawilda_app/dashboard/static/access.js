// Asks for a key when the service wants one.

import { call, storedKey } from "./api.js";
import { byId } from "./dom.js";

/** Returns once the reader has given a key that reads. */
export async function unlock() {
  storedKey.forget();
  const title = "This service needs a key. The read key is enough.";
  await withKey(title, false, (key) => call("overview", { key }));
}

/** Like `call`, but asks for the write key if the present one only reads. Null if the reader cancels. */
export async function callWithWriteKey(path, request) {
  try {
    return await call(path, request);
  } catch (error) {
    if (error.status !== 403 || !storedKey.get()) throw error;
    return withKey("This needs the write key", true, (key) => call(path, { ...request, key }));
  }
}

/** Only a key that the service takes is kept, so a mistyped one does not lock the reader out. */
async function withKey(title, canCancel, attempt) {
  let refusal = "";
  for (;;) {
    const key = await ask(title, canCancel, refusal);
    if (key == null && canCancel) return null;
    if (key == null) continue;
    try {
      const answer = await attempt(key);
      storedKey.set(key);
      return answer;
    } catch (error) {
      if (error.status !== 401 && error.status !== 403) throw error;
      refusal = error.status === 401 ? "The service refused that key." : error.message;
    }
  }
}

async function ask(title, canCancel, refusal) {
  const dialog = byId("unlock");
  byId("key-title").textContent = title;
  byId("refusal").textContent = refusal;
  byId("cancel").hidden = !canCancel;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  const key = byId("key").value.trim();
  byId("key").value = "";
  return dialog.returnValue === "go" ? key : null;
}
