// Calls the service. The key lives in this tab's storage, and travels only in a header.

const STORED_AS = "coawilda-key";
const TIMEOUT_MS = 10_000;

export const storedKey = {
  get: () => sessionStorage.getItem(STORED_AS),
  set: (value) => sessionStorage.setItem(STORED_AS, value),
  forget: () => sessionStorage.removeItem(STORED_AS),
};

/** A failure has a readable `message`, and a `status` if the service answered. */
export async function call(path, { query, body, method = body ? "POST" : "GET", key = storedKey.get() } = {}) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const request = { method, headers, body: body && JSON.stringify(body), cache: "no-store" };
  const address = query ? `${path}?${new URLSearchParams(query)}` : path;
  let response, answer;
  try {
    response = await fetch(address, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) });
    answer = await response.json();
  } catch {
    throw new Error("The service does not answer.");
  }
  if (response.ok) return answer;
  const message = `The service answered ${response.status}: ${answer.error?.message ?? response.statusText}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

/** For `catch`: a failure with this status becomes null. */
export const nullOn = (status) => (error) => {
  if (error.status !== status) throw error;
  return null;
};

/** Null for an id that was never posted, or was deleted. */
export const getItem = (id) => call("item", { query: { item_id: id } }).catch(nullOn(404));

/** By id. An item with no title, or one that is not in the catalogue, goes by its id. */
export async function getTitles(ids) {
  return new Map(await Promise.all([...new Set(ids)].map(async (id) => [id, (await getItem(id))?.title || id])));
}
