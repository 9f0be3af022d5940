// A click on a column's heading sorts the table by it, and another reverses the order.

const body = document.querySelector("tbody");
const headings = [...document.querySelectorAll("th")];

function compare(first, second) {
  if ("number" in first.dataset) return first.dataset.number - second.dataset.number;
  return first.textContent.localeCompare(second.textContent, undefined, { numeric: true });
}

headings.forEach((heading, column) => {
  heading.querySelector("button")?.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = [...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    for (const row of rows) body.append(row);
  });
});
