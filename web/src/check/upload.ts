// Posting an input of the user's to the service, which stores nothing and so needs it every time.
import { ApiError, requestFile, type Query, type Request } from "../api/client";
import { size } from "../shell/format";
import { printable, type Input } from "./inputs";

/** What plans a graph that has no plan. */
const PLANNER = "tight";

/** What holds for every input of a drop. */
export interface Terms {
  options: Query;
  maxBytes: number;
  /** Awaited when a request gets no answer, which is also how a changed file shows. */
  onLost: () => Promise<void>;
}

export interface Upload extends Terms {
  input: Input;
  /** Set once the input is known to have no plan. */
  planner?: string;
}

export const bodyOf = ({ files }: Input) =>
  files.length > 1 ? new File(files, files[0].name) : files[0];

function requireSendable(body: File, maxBytes: number) {
  if (body.size === 0) {
    const advice = "Check that the step that should have written it has succeeded.";
    throw new ApiError(400, `The file is empty. ${advice}`);
  }
  if (body.size > maxBytes) {
    const advice = "Compress it with gzip or zstd, or use memreuse check --format html.";
    throw new ApiError(413, `The service takes files of up to ${size(maxBytes)}. ${advice}`);
  }
}

export async function post(upload: Upload, path: string, request: Request): Promise<File> {
  const { input, options, planner } = upload;
  const body = bodyOf(input);
  const part = input.files.map((file) => `${file.size}:${printable(file.name)}`);
  const query = { ...options, planner, part: part.length > 1 ? part : null, ...request.query };
  try {
    requireSendable(body, upload.maxBytes);
    const named = { ...query, source: printable(body.name) };
    return await requestFile(path, { ...request, method: "POST", body, query: named });
  } catch (error) {
    const cancelled = request.signal?.aborted;
    if (!cancelled && (body.size === 0 || (error as ApiError).status === 0)) await upload.onLost();
    throw error;
  }
}

/**
 * Gives the answer of /check, and the upload that got it. A planner is named only after a refusal,
 * so if that helps, what the input lacks is a plan.
 */
export async function check(upload: Upload, request: Request): Promise<[File, Upload]> {
  if (upload.input.fault) throw new ApiError(400, upload.input.fault);
  try {
    return [await post(upload, "check", request), upload];
  } catch (error) {
    if ((error as ApiError).code !== "bad-input") throw error;
    const planned = { ...upload, planner: PLANNER };
    return [await post(planned, "check", request), planned];
  }
}
