// What the headers, labels and numbers of text mean.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { info, read } from "swathe";

import { failsWith, scratch } from "./support.js";

const table = (text, name = "a.csv") => new File([text], name);

async function column(stream, name) {
  const values = [];
  for await (const chunk of stream) values.push(...chunk[name]);
  return values;
}

test("labels and long ids are written as they came, also after a hook", async (t) => {
  const source = table("name,x,y,z,id\n#1,1,2,3,9007199254740993\n=A1,4,5,6,2\nc,7,8,9,3\n");
  const output = join(scratch(t), "out.csv");
  const low = (chunk) => ({ ...chunk, keep: [...chunk.z].map((z) => z < 9) });
  await read(source).pipe(low).pipe("write", { output }).run();
  assert.equal(readFileSync(output, "utf8"), `x,y,z,name,id\n1,2,3,"#1",9007199254740993\n4,5,6,'=A1,2\n`);
  assert.deepEqual(await column(read(source), "id"), [9007199254740993n, 2n, 3n]);
});

test("hemispheres give signs, and markers of no data are left out", async () => {
  const found = await info(table("Lon (W),lat,z (cm)\n124.5,44.25S,7\n124,44S,-9999\n"));
  assert.deepEqual(found.bounds, [-124.5, -124.5, -44.25, -44.25, 7, 7]);
  assert.deepEqual([found.count, found.epsg, found.z_unit], [1, 4326, "centimetre"]);
});

test("numbered points are refused with the orders that they may have", async () => {
  const source = table("1,4000000.5,500000.5,10,GND\n3,4000001.5,500002.5,11,GND\n");
  const { remedies } = await info(source).catch((error) => error);
  const firstX = async ({ name, value }) => (await column(read(source, { [name]: value }), "x"))[0];
  assert.deepEqual(await Promise.all(remedies.map(firstX)), [500000.5, 4000000.5, 1]);
});

test("another format is named, whatever the file is called", async () => {
  await failsWith(info(table("nrows 1\nncols 3\ncellsize 1\n1 2 3\n")), "unsupported", /ESRI ASCII grid/);
});
