import { expect, test } from "vitest";
import { byteTicks, commitName, percent, signedSize, size, stepTicks } from "./format";
import { afterSignIn, link, parseRoute, signInHref, wholeNumber } from "./route";

test("sizes have three digits", () => {
  const sizes = [0, 1023, 1280, 45 * 1024, 312 * 2 ** 20].map(size);
  expect(sizes).toEqual(["0 B", "1023 B", "1.25 KiB", "45.0 KiB", "312 MiB"]);
  expect([-2048, 0, 1].map(signedSize)).toEqual(["−2.00 KiB", "0 B", "+1 B"]);
});

test("a small share is not shown as none", () => {
  expect([percent(0, 0), percent(1, 1e6), percent(1, 40)]).toEqual(["0%", "<0.1%", "2.5%"]);
});

test("ticks are whole, and their labels exact however deep the zoom", () => {
  expect(stepTicks(-0.5, 2.5, 20).map(({ value }) => value + 0)).toEqual([0, 1, 2]);
  expect(byteTicks(0, 1100, 3).map(({ label }) => label)).toEqual(["0", "0.5 KiB", "1 KiB"]);
  expect(byteTicks(2 ** 30, 2 ** 30 + 64, 1).map(({ label }) => label)).toEqual([
    "1,073,741,824 B",
    "1,073,741,888 B",
  ]);
});

test("only hashes are cut short", () => {
  expect(commitName("0123456789abcdef", 1)).toBe("01234567");
  expect(commitName("release-2024.10.1", 1)).toBe("release-2024.10.1");
  expect(commitName(null, 7)).toBe("run 7");
});

test("any name survives the address", () => {
  const name = "a/b?c=d&e#f %2F+</script>é";
  expect(parseRoute(link(["projects", name], { tensor: name, none: null, empty: "" }))).toEqual({
    path: ["projects", name],
    params: { tensor: name, empty: "" },
  });
});

test("signing in leads back to the view, and never away from the page", () => {
  const view = link(["projects", "a/b"], { q: "x&y=%" });
  const form = signInHref(view);
  expect(afterSignIn(parseRoute(form).params.from)).toBe(view);
  expect(signInHref(form)).toBe(form);
  expect([signInHref(""), afterSignIn()]).toEqual(["#/sign-in", "#/"]);
  expect(afterSignIn("//elsewhere")).toMatch(/^#/);
});

test("a damaged address does not throw", () => {
  expect(parseRoute("#/runs/%E0?q=%").path).toEqual(["runs", "%E0"]);
  expect(["-3", "1.5", "", "x", undefined].map(wholeNumber)).toEqual([-3, null, null, null, null]);
});
