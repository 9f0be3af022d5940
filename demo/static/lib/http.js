// The two ways to the server: plain calls, and jobs that stream through Gradio's queue. Addresses are relative.

import { quotaHeaders } from "./zero-gpu.js";

const JOB = "gradio_api/call/job";

export class Refusal extends Error {
  constructor({ message, code }) {
    super(message);
    this.code = code;
    this.mayPass = code === "rate_limit_exceeded" || code === "unreachable";
  }
}

const unreachable = () => new Refusal({ message: "The server cannot be reached.", code: "unreachable" });

/** GET, or with a `body`, POST: a Blob as it is, and anything else as JSON. */
export async function call(address, body, headers = {}) {
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const post = { method: "POST", headers: { "Content-Type": "application/json", ...headers } };
  const request = body && { ...post, body: body instanceof Blob ? body : JSON.stringify(body, wellFormed) };
  const reply = await fetch(address, request).catch(() => null);
  const value = await reply?.json().catch(() => undefined);
  if (reply?.ok && value !== undefined) return value;
  if (value?.error) throw new Refusal(value.error);
  if (!reply || reply.ok || reply.status > 500) throw unreachable();
  const message = reply.status === 413 ? "That is too large for this server." : `The server failed (${reply.status}).`;
  throw new Refusal({ message });
}

/** Pass each update of a job to `onUpdate`. Aborting `signal` closes the stream, which stops the job. */
export async function stream(order, onUpdate, signal) {
  const { event_id } = await call(JOB, { data: [order] }, await quotaHeaders());
  const source = new EventSource(`${JOB}/${event_id}`);
  await new Promise((resolve, reject) => {
    const take = ({ data }) => {
      const update = JSON.parse(data)?.[0];
      if (update?.error) reject(new Refusal(update.error));
      else if (update && !signal.aborted) onUpdate(update);
    };
    source.addEventListener("generating", take);
    source.addEventListener("complete", (event) => resolve(take(event)));
    source.addEventListener("error", ({ data }) => {
      reject(data ? new Refusal({ message: "The model failed on the server. Try again." }) : unreachable());
    });
    source.addEventListener("open", () => signal.aborted && resolve());
    signal.addEventListener("abort", () => source.readyState === EventSource.OPEN && resolve());
  }).finally(() => source.close());
}
