// Calls the service. The key lives in this tab's storage, and travels only in a header.

const STORED_AS = "coawilda-key";
const TIMEOUT_MS = 10_000;

export const key = {
  get: () => sessionStorage.getItem(STORED_AS),
  set: (value) => sessionStorage.setItem(STORED_AS, value.trim()),
  forget: () => sessionStorage.removeItem(STORED_AS),
};

/** GETs a path, or POSTs a body to it. A failure has a readable `message`, and a `status` if the service answered. */
export async function call(path, body) {
  const headers = key.get() ? { Authorization: `Bearer ${key.get()}` } : {};
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  let response, answer;
  try {
    response = await fetch(path, { ...request, headers, cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
    answer = await response.json();
  } catch {
    throw new Error("The service does not answer.");
  }
  if (response.ok) return answer;
  const message = `The service answered ${response.status}: ${answer.error?.message ?? response.statusText}.`;
  throw Object.assign(new Error(message), { status: response.status });
}
