const timeOnly = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const withDate = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** Shows each time in the reader's zone, without the date if that is today. The tooltip keeps UTC. */
export function localizeTimes(): void {
  const today = new Date().toDateString();
  for (const element of document.querySelectorAll<HTMLTimeElement>("time:not([title])")) {
    const date = new Date(element.dateTime);
    if (Number.isNaN(date.getTime())) continue;
    element.title = element.textContent ?? "";
    element.textContent = (date.toDateString() === today ? timeOnly : withDate).format(date);
  }
}
