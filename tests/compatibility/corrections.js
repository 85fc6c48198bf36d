// By recording, the steps whose answer is meant to differ from the release's, and how.
export const CORRECTIONS = {
  // Run 2 is accepted, and then a budget is set that it is over. That counted as accepted too.
  "50d2852/api.jsonl": [
    [
      `json: api PATCH projects/p --data '{"tolerance_bytes": 8, "tolerance_percent": 1, "pinned_commit": "c1", "description": "a small network", "series": {"net": {"budgets": {"sram": 200}}}}'`,
      `/output/open_regressions was 0, and is 1`,
    ],
    [
      `json: api GET projects`,
      `/output/projects/1/open_regressions was 0, and is 1`,
    ],
    [
      `json: api GET projects/p`,
      `/output/open_regressions was 0, and is 1`,
    ],
    [
      `json: api GET projects/p/series`,
      `/output/series/0/open_regressions was 0, and is 1`,
    ],
    [
      `json: api GET projects/p/series`,
      `/output/series/0/latest/comparison/gate was "pass", and is "fail"`,
    ],
    [
      `json: api GET 'projects/p/runs?series=net&branch=main&verdict=pass&since=2020-01-02&until=2020-01-05'`,
      `/output/runs/0/comparison/accepted was {"note":"a wider layer","time":"<string>","by":null}, and is null`,
    ],
    [
      `json: api GET 'projects/p/runs?series=net&branch=main&verdict=pass&since=2020-01-02&until=2020-01-05'`,
      `/output/runs/0/comparison/gate was "pass", and is "fail"`,
    ],
    [
      `json: api GET projects/p/regressions`,
      `/output/regressions/5/state was "accepted", and is "open"`,
    ],
    [
      `json: api GET projects/p/regressions`,
      `/output/regressions/5/accepted was {"note":"a wider layer","time":"<string>","by":null}, and is null`,
    ],
  ],
  // A job is shared by runs with the same report, and this version's report has more fields.
  "50d2852/database.jsonl": [
    [
      `json: as write upload 'projects/p/runs?commit=u1&branch=other&ancestors=c1&time=2020-02-01T00:00:00Z&gate=true' net_grown.json`,
      `/output/jobs was [{"kind":"tight","state":"done","time_limit":1,"requested":"<string>","error":null,"result":{"verdict":"pass","optimal":true,"arenas":[{"id":"sram","size":192,"submitted_size":256,"lower_bound":192}],"notes":"<array>"}}], and is []`,
    ],
  ],
};
