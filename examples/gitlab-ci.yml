# .gitlab-ci.yml. The image needs terraform, eks-teardown, and credentials that renew or last six hours.
variables:
  CLUSTER: aws-test-dev-eks
  AWS_REGION: us-east-1
  TF_VAR_run_id: $CI_PIPELINE_ID

nightly:
  resource_group: aws-test-dev-eks
  timeout: 6h # the runner's own maximum must allow this
  variables:
    RUNNER_SCRIPT_TIMEOUT: 350m # a job that reaches its `timeout` skips `after_script`
  script:
    - eks-teardown check "$CLUSTER" --clear --timeout 70m
    - terraform init
    - terraform plan -out=tfplan
    - terraform show -json tfplan | eks-teardown check --plan -
    # The destroy stays in `script`, as `after_script` gets five minutes. These limits leave it time.
    - status=0
    - timeout --foreground -s INT -k 5m 40m terraform apply tfplan && timeout --foreground -k 1m 3h ./test.sh || status=1
    - eks-teardown destroy --cluster "$CLUSTER" --run "$CI_PIPELINE_ID" --finish -- -auto-approve
    - exit "$status"
  # This runs after a cancel too. A deployed stack then clears what is left of this run. Without one, the next
  # night's first command does.
  after_script:
    - eks-teardown run-over "$CLUSTER" --run "$CI_PIPELINE_ID"
