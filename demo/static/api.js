// The two ways to the server: quick calls, and queued jobs that stream.

export const UNREACHABLE = "The server cannot be reached. Your text is safe here; the page will keep trying.";
const MAX_FILE = 8_000_000;
export const link = { server: null, root: "" };

export async function call(name, given = {}) {
  const reply = await link.server.call({ name, arguments: given }).catch(() => null);
  if (typeof reply !== "string") throw new Error(UNREACHABLE);
  const { value, error } = JSON.parse(reply);
  if (error) throw new Error(error);
  return value;
}

/** Pass each update of a job to `onUpdate`. Aborting `signal` closes the stream, which stops the job. */
export async function stream(order, onUpdate, signal) {
  const address = `${link.root}/gradio_api/call/job`;
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ data: [order] }) };
  const reply = await fetch(address, request).catch(() => null);
  if (reply?.status === 503) throw new Error("Too many people are waiting for the model. Try again in a minute.");
  if (!reply?.ok) throw new Error(UNREACHABLE);
  const source = new EventSource(`${address}/${(await reply.json()).event_id}`);
  await new Promise((resolve, reject) => {
    const take = (event) => {
      const update = JSON.parse(event.data)?.[0];
      if (update?.error) reject(new Error(update.error));
      else if (update && !signal.aborted) onUpdate(update);
    };
    source.addEventListener("generating", take);
    source.addEventListener("complete", (event) => resolve(take(event)));
    source.addEventListener("error", (event) => {
      const reason = event.data && (JSON.parse(event.data)?.error ?? "The model failed on the server. Try again.");
      reject(new Error(reason || UNREACHABLE));
    });
    if (signal.aborted) resolve();
    signal.addEventListener("abort", resolve);
  }).finally(() => source.close());
}

/** While `waiting()` holds, tell `report` what the server is downloading, or else `otherwise`. */
export async function watchDownload(waiting, report, otherwise) {
  const megabytes = (bytes) => Math.round(bytes / 1e6).toLocaleString();
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 700));
    const sizes = waiting() && (await call("download").catch(() => null));
    if (!waiting()) return;
    report(sizes ? `Downloading the model, once: ${megabytes(sizes[0])} of ${megabytes(sizes[1])} MB` : otherwise);
  }
}

export function base64(file) {
  return new Promise((resolve, reject) => {
    if (file.size > MAX_FILE) throw new Error(`${file.name} is over the limit of ${MAX_FILE / 1e6} MB.`);
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}
