// The routes of GitHub's REST API that the action calls, on loopback, for the repository us/zoo.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const BOT = { login: "github-actions[bot]", type: "Bot" };
export const PERSON = { login: "kim", type: "User" };
const WRITERS = { "Bearer workflow": BOT, "Bearer personal": PERSON };

export class MockGitHub {
  comments = []; // Of pull request 7.
  head = "";
  #server = createServer(async (request, response) => {
    const [status, body, headers] = await this.#answer(request);
    response.writeHead(status, headers).end(JSON.stringify(body));
  });

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  stop() {
    this.#server.close();
  }

  add(user, body) {
    this.comments.push({ id: 5e9 + this.comments.length, user, body });
    return this.comments.at(-1);
  }

  #page({ pathname, searchParams }) {
    const size = Math.min(searchParams.get("per_page") ?? 30, 100);
    const page = Number(searchParams.get("page") ?? 1);
    const link = (to, name) =>
      `<${this.url}${pathname}?per_page=${size}&page=${to}>; rel="${name}"`;
    const links = page > 1 ? [link(page - 1, "prev")] : [];
    if (page * size < this.comments.length) links.push(link(page + 1, "next"));
    links.push(link(1, "first"));
    return [200, this.comments.slice((page - 1) * size, page * size), { Link: links.join(", ") }];
  }

  async #answer(request) {
    const url = new URL(request.url, this.url);
    const route = `${request.method} ${url.pathname.replace("/repos/us/zoo", "")}`;
    const user = WRITERS[request.headers.authorization];
    const forbidden = [403, { message: "Resource not accessible by integration" }];
    if (route === "GET /user") return user === PERSON ? [200, user] : forbidden;
    if (route === "GET /pulls/7") return [200, { head: { sha: this.head } }];
    if (route === "GET /issues/7/comments") return this.#page(url);
    const edited = this.comments.find(({ id }) => route === `PATCH /issues/comments/${id}`);
    if (!edited && route !== "POST /issues/7/comments") return [404, { message: "Not Found" }];
    if (!user) return forbidden;
    const { body } = await json(request);
    return edited ? [200, Object.assign(edited, { body })] : [201, this.add(user, body)];
  }
}
