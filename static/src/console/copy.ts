/** Reveals each snippet's Copy button. Browsers have no clipboard for plain HTTP beyond localhost. */
export function enableCopying(): void {
  if (!navigator.clipboard) return;
  for (const button of document.querySelectorAll<HTMLButtonElement>("[data-copy][hidden]")) {
    button.hidden = false;
    button.onclick = async () => {
      button.textContent = await navigator.clipboard.writeText(button.previousElementSibling?.textContent ?? "").then(
        () => "Copied",
        () => "Not allowed",
      );
      setTimeout(() => button.replaceChildren("Copy"), 1500);
    };
  }
}
