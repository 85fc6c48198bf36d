// The controls for the options of `check`, each of which lives in the address.
import { amended, go, useAddressText } from "../shell/route";
import { Choice } from "../shell/widgets";
import type { Options } from "./options";

const TARGETS = [
  ["", "none"],
  ["tflm", "tflm (reference kernels)"],
  ["tflm-cmsis-dsp", "tflm-cmsis-dsp (Cortex-M4, M7, M33)"],
  ["tflm-cmsis-mve", "tflm-cmsis-mve (Cortex-M55, M85)"],
] as const;

function Text({ param, label, example }: { param: string; label: string; example: string }) {
  const text = useAddressText(param);
  return (
    <label class="field">
      <span>{label}</span>
      <input size={example.length + 3} placeholder={`e.g. ${example}`} {...text} />
    </label>
  );
}

export function OptionsForm({ options }: { options: Options }) {
  const flag = (name: string, label: string) => (
    <label class="field">
      <input
        type="checkbox"
        checked={options[name] === "true"}
        onChange={(event) => go(amended({ [name]: event.currentTarget.checked ? "true" : null }))}
      />
      {label}
    </label>
  );
  return (
    <div class="buttons" role="group" aria-label="Options">
      <Choice
        label="Target"
        value={options.target ?? ""}
        options={TARGETS}
        onChoose={(target) => go(amended({ target: target || null }))}
      />
      <Text param="budget" label="Budget" example="2MB or sram=64KiB" />
      <Text param="total_budget" label="All arenas" example="4MB" />
      <Text param="in_place" label="In-place ops" example="ADD,MUL" />
      {flag("strict", "Warnings fail")}
      {flag("inclusive_ends", "CSV ends are inclusive")}
    </div>
  );
}
