// When a login ends while a task is open, Label Studio would go on showing a form that cannot be
// saved. Loading the page again says why, or asks the person to log in.
(() => {
  const send = window.fetch;
  window.fetch = async (...request) => {
    const reply = await send(...request);
    if (reply.status === 401 && reply.url.startsWith(`${location.origin}/api/`)) location.reload();
    return reply;
  };
})();
