# docs/ci.md describes this action. Inputs reach the scripts only as variables, never as their text.
name: memreuse
description: Check a commit's memory plans, compare them with their baselines, and report on the pull request.

inputs:
  token:
    description: A token of the memreuse service with the write scope. By default, MEMREUSE_TOKEN.
    required: false
  server:
    description: The service's address. By default, MEMREUSE_SERVER or that in memreuse.toml.
    required: false
  project:
    description: The project. By default, MEMREUSE_PROJECT or that in memreuse.toml.
    required: false
  arguments:
    description: Files and options for `memreuse submit`, one argument a line. With no file, memreuse.toml names the inputs.
    required: false
  working-directory:
    description: Where to run it.
    default: "."
  gate:
    description: Whether a regression that is not accepted fails the job.
    default: "true"
  allow-outage:
    description: Whether the job passes, with a warning, if the service is down or a fork's job has no token.
    default: "true"
  comment:
    description: Whether to keep the summary in a comment on the pull request.
    default: "true"
  comment-key:
    description: Tells this step's comment from those of others. By default, each job has its own, also in a matrix.
    required: false
  pull-request:
    description: The number of the pull request to comment on, if the event does not give it.
    required: false
  github-token:
    description: Writes the comment.
    default: ${{ github.token }}
  install:
    description: Whether to install memreuse. If not, it must be on the PATH.
    default: "true"

outputs:
  status:
    description: The exit status of `memreuse submit`.
    value: ${{ steps.submit.outputs.status }}
  summary:
    description: The path of the Markdown summary.
    value: ${{ steps.submit.outputs.summary }}

runs:
  using: composite
  steps:
    - name: Name the build
      id: build
      if: ${{ inputs.install != 'false' }}
      shell: bash
      run: |
        key=$("$GITHUB_ACTION_PATH/integrations/install" --key)
        echo "key=$key" >>"$GITHUB_OUTPUT"

    - name: Restore the build
      id: cache
      if: ${{ inputs.install != 'false' }}
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/memreuse-package
        key: ${{ steps.build.outputs.key }}

    - name: Install memreuse
      if: ${{ inputs.install != 'false' }}
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/integrations/install" "$RUNNER_TEMP/memreuse-package" "$RUNNER_TEMP/memreuse"
        echo "$RUNNER_TEMP/memreuse/usr/bin" >>"$GITHUB_PATH"

    # A step of its own, since actions/cache saves nothing when the gate then fails the job.
    - name: Save the build
      if: ${{ inputs.install != 'false' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/memreuse-package
        key: ${{ steps.build.outputs.key }}

    - name: Submit
      id: submit
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_ALLOW_OUTAGE: ${{ inputs.allow-outage }}
      run: |
        "$GITHUB_ACTION_PATH/integrations/github/submit"

    - name: Comment
      if: ${{ !cancelled() && inputs.comment != 'false' && steps.submit.outputs.summary != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        MATRIX_INDEX: ${{ strategy.job-index }}
        SUMMARY: ${{ steps.submit.outputs.summary }}
      run: |
        "$GITHUB_ACTION_PATH/integrations/github/comment" "$SUMMARY" ||
          echo "::warning title=memreuse::The pull request's comment is not up to date. The job's summary has the result."
