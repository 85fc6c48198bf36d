# A job for GitLab CI to extend. docs/ci.md describes it.
.memreuse:
  image: debian:12
  variables:
    GIT_DEPTH: "100"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  cache:
    key: memreuse
    paths: [.memreuse-package]
    # Also when the gate fails the job.
    when: always
  before_script:
    - |
      if ! command -v git >/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends git ca-certificates
      fi
      memreuse_home=$(mktemp -d)
      git init --quiet "$memreuse_home/source"
      git -C "$memreuse_home/source" fetch --quiet --depth 1 -- \
        "${MEMREUSE_SOURCE:?must be the git address of memreuse}" "${MEMREUSE_VERSION:-HEAD}"
      git -C "$memreuse_home/source" checkout --quiet FETCH_HEAD
      "$memreuse_home/source/integrations/install" .memreuse-package "$memreuse_home"
      export PATH="$memreuse_home/usr/bin:$PATH"
  script:
    - memreuse check --format junit -o memreuse.xml || true
    - memreuse submit --gate --allow-outage --summary memreuse.md
  artifacts:
    when: always
    expose_as: memreuse summary
    paths: [memreuse.md]
    reports:
      junit: memreuse.xml
