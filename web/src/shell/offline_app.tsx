// The page as `check --format html` writes it: each input lies in a script element, as Base64.
import { useLoad } from "../api/load";
import { readPlan } from "../plan/plan";
import { RunView } from "../run/run_view";
import { Layout } from "./layout";
import { amended, go, link, useRoute, useTitle, wholeNumber } from "./route";
import { When } from "./states";
import { Choice } from "./widgets";

function decode(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

const decodeText = (base64 = "") => new TextDecoder().decode(decode(base64));

export function OfflineApp({ inputs }: { inputs: HTMLElement[] }) {
  const { params } = useRoute();
  const firstFaulty = inputs.find((input) => input.dataset.verdict !== "pass");
  const input = inputs[wholeNumber(params.file) ?? -1] ?? firstFaulty ?? inputs[0];
  const source = decodeText(input.dataset.source) || "Memory plan";
  useTitle(source);
  const plan = useLoad(input, async () => {
    if (!input.dataset.verdict) throw new Error(decodeText(input.dataset.refusal));
    return readPlan(decode(input.textContent!).buffer);
  });
  const options = inputs.map(({ dataset }, index): [string, string] => [
    String(index),
    `${dataset.verdict ?? "unreadable"}: ${decodeText(dataset.source)}`,
  ]);
  const file = String(inputs.indexOf(input));
  const choose = (chosen: string) => go(link([], { file: chosen }));
  return (
    <Layout
      place=""
      links={
        inputs.length > 1 && (
          <Choice label="File" value={file} options={options} onChoose={choose} />
        )
      }
      account={plan.value && <span class="muted">version {plan.value.version}</span>}
    >
      <div class="heading">
        <h1>{source}</h1>
      </div>
      <When loaded={plan} what="Reading the plan">
        {({ report, diff, baseline }) => (
          <RunView report={report} plan={plan} diff={diff} params={params}>
            {diff && (
              <p class="under-arenas">
                Compared with the baseline <span class="name">{baseline}</span>
                <a href={amended({ tab: "change" })}>See what changed</a>
              </p>
            )}
          </RunView>
        )}
      </When>
    </Layout>
  );
}
