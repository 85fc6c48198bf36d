// Checks files from the user's disk. Nothing is stored.
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { ApiError } from "../api/client";
import { useLoad } from "../api/load";
import type { Params } from "../run/selection";
import { counted } from "../shell/format";
import { currentRoute, go, link, useTitle } from "../shell/route";
import { isSignedOut, useSession } from "../shell/session";
import { SignIn } from "../shell/sign_in";
import { Failure, Loading, When } from "../shell/states";
import { CheckedInput } from "./checked_input";
import { offerFiles, shownDrop, type Drop } from "./drop";
import { InputList } from "./input_list";
import { findInputs, useChangedFile, type Found } from "./inputs";
import { optionsIn, queryOf, withoutNamedBudgets } from "./options";
import { OptionsForm } from "./options_form";
import type { Terms } from "./upload";

// Each check uploads the files again, so it waits for a budget to be typed to its end.
const SETTLE_MS = 400;

function Pickers() {
  const chosen = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    offerFiles([...input.files!]);
    // Otherwise choosing the same file again would be no change.
    input.value = "";
  };
  const chooseFolder = () => {
    const input = Object.assign(document.createElement("input"), { type: "file" });
    input.webkitdirectory = true;
    input.onchange = () => chosen({ currentTarget: input });
    input.click();
  };
  return (
    <div class="buttons">
      <label class="button primary">
        Choose files
        <input type="file" multiple onChange={chosen} />
      </label>
      <button onClick={chooseFolder}>Choose a folder</button>
    </div>
  );
}

function Invitation() {
  const { input_formats: formats } = useSession().service;
  return (
    <div class="card drop">
      <h2>Drop a memory plan here</h2>
      <p>Files and folders are checked as by the command, and nothing is stored.</p>
      <Pickers />
      <ul class="notes">
        {formats.map(({ name, summary }) => (
          <li key={name}>{summary}</li>
        ))}
      </ul>
      <p class="muted">For XLA, drop the dump's folder, or all the files of one module.</p>
      <p class="muted">For TFLite Micro, choose a target to count all that its arena holds.</p>
    </div>
  );
}

function Changed({ file, drop }: { file: File; drop: Drop }) {
  return (
    <div class="notice warn" role="alert">
      <span>
        {file.name} has changed on the disk, or is gone, so its verdict no longer holds.
        {!drop.again && " Choose it or drop it again."}
      </span>
      {drop.again && <button onClick={drop.again}>Check again</button>}
    </div>
  );
}

/** Whether `text` has stood unchanged for a moment, or from the start. */
function useIsSettled(text: string): boolean {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled === text;
}

function Verdicts({ drop, found, params }: { drop: Drop; found: Found; params: Params }) {
  const { inputs, folders } = found;
  const maxBytes = useSession().service.max_body_bytes;
  const { changed, look } = useChangedFile(inputs);
  const typed = JSON.stringify(optionsIn(params));
  const settled = useIsSettled(typed);
  const terms = useMemo((): Terms | ApiError => {
    try {
      return { options: queryOf(JSON.parse(typed)), maxBytes, onLost: look };
    } catch (error) {
      return new ApiError(400, `Budget: ${(error as Error).message}`);
    }
  }, [typed, maxBytes, look]);
  if (changed) return <Changed file={changed} drop={drop} />;
  if (!settled) return <Loading what="Checking" />;
  if (terms instanceof ApiError) return <Failure error={terms} />;
  if (inputs.length > 1 || folders.length > 0)
    return <InputList found={found} terms={terms} params={params} />;
  return <CheckedInput input={inputs[0]} terms={terms} params={params} />;
}

function Dropped({ drop, params }: { drop: Drop; params: Params }) {
  const loaded = useLoad(drop, async (signal) => findInputs(await drop.entries, signal));
  return (
    <When loaded={loaded} what="Reading the files">
      {(found) => <Verdicts drop={drop} found={found} params={params} />}
    </When>
  );
}

function titleOf(drop?: Drop): string {
  if (!drop || drop.names.length === 0) return "Check a file";
  const [first, ...others] = drop.names;
  return others.length > 0 ? `${first} and ${counted(others.length, "other")}` : first;
}

function Checker({ drop, params }: { drop?: Drop; params: Params }) {
  useTitle(titleOf(drop));
  return (
    <>
      <div class="heading">
        <h1>{titleOf(drop)}</h1>
        <span class="spring" />
        {drop && <Pickers />}
      </div>
      <OptionsForm options={optionsIn(params)} />
      {drop ? <Dropped key={drop.id} drop={drop} params={params} /> : <Invitation />}
    </>
  );
}

/** Asks for a token first, so that no file is uploaded only to be refused. */
export function CheckPage({ params }: { params: Params }) {
  const signedOut = isSignedOut(useSession().service);
  const drop = shownDrop();
  useLayoutEffect(() => {
    // After a reload or a sign-out the files are gone, and so goes all that was about them.
    const { params } = currentRoute();
    if (params.upload !== undefined && !shownDrop())
      go(link(["check"], withoutNamedBudgets(optionsIn(params))), true);
  });
  if (signedOut) return <SignIn why="Checking a file needs a token, of any project." />;
  return <Checker drop={drop} params={params} />;
}
