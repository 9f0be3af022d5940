// On a ZeroGPU Space, the page around this one supplies headers that bill a job to its visitor's own quota.

const PARENT = "https://huggingface.co";
let isOffered = false;

if (window.parent !== window && location.hostname.endsWith(".hf.space")) {
  addEventListener("message", ({ data, origin, source }) => {
    isOffered ||= data === "supports-zerogpu-headers" && origin === PARENT && source === window.parent;
  });
  window.parent.postMessage("supports-zerogpu-headers", PARENT);
}

export function quotaHeaders() {
  if (!isOffered) return {};
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    setTimeout(resolve, 3000, {});
    window.parent.postMessage("zerogpu-headers", PARENT, [port2]);
  });
}
