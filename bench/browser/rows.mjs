import { interleave, ms, times } from "./table.mjs";

/** Runs in the page: declares a record and a row action for each row, and a flow that changes one. */
export async function declareRows(count) {
  const sw = await connect();
  for (let i = 0; i < count; i++) {
    const record = sw.record({ id: `R${i}`, label: `Row ${i}`, fields: { name: `Row ${i}`, note: "" } });
    const run = ({ note }) => record.update({ fields: { name: `Row ${i}`, note } });
    sw.action({ id: `set_note@R${i}`, desc: "Set a row's note", params: [{ name: "note" }], run });
  }
  globalThis.callRows = async (calls, from) => {
    const started = performance.now();
    for (let i = from; i < from + calls; i++) {
      const [record, note] = [`R${(i * 7919) % count}`, `note ${i}`];
      const receipt = await sw.execute("set_note", { record, note });
      if (receipt.changed.records.updated?.[record].note.new !== note) throw new Error(JSON.stringify(receipt));
    }
    return (performance.now() - started) / calls;
  };
}

export async function rows(stage) {
  const pages = [await stage.blankPage(), await stage.blankPage()];
  await pages[0].evaluate(declareRows, 100);
  await pages[1].evaluate(declareRows, 10_000);
  const contenders = pages.map((page) => (round) => page.evaluate((from) => callRows(50, from), round * 50));
  const [few, many] = await interleave(contenders, 15);
  await Promise.all(pages.map((page) => page.close()));
  const ratio = many / few;
  return [
    {
      work: "One call, 10,000 rows declared",
      ours: ms(many),
      peer: `100 rows ${ms(few)}`,
      ratio: times(ratio),
      target: "within 2x",
      met: ratio <= 2,
    },
  ];
}
