// The list of tasks shows each one's question. Its other data is markup, made for the form.
window.firsthandForm.intercept(/^GET .*\/api\/dm\/columns/i, async (address, options) => {
  const reply = await window.firsthandForm.plainFetch(address, options);
  if (!reply.ok) return reply;
  const { columns } = await reply.json();
  const data = columns.find(({ id, parent }) => id === "data" && !parent);
  if (!data?.children.includes("question")) return Response.json({ columns });
  data.children = ["question"];
  const isKept = ({ id, parent }) => parent !== "data" || id === "question";
  return Response.json({ columns: columns.filter(isKept) });
});
