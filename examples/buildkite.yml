# .buildkite/pipeline.yml. The agent needs terraform, eks-teardown, and credentials that renew or last six hours.
# `$$` leaves a variable to the job's shell.
env:
  CLUSTER: aws-test-dev-eks
  AWS_REGION: us-east-1

steps:
  - key: test
    concurrency: 1
    concurrency_group: aws-test-dev-eks
    timeout_in_minutes: 360 # the commands' own limits leave the destroy an hour of this
    command: |
      export TF_VAR_run_id="$$BUILDKITE_BUILD_ID"
      night() {
        eks-teardown check "$$CLUSTER" --clear --timeout 70m
        terraform init
        terraform plan -out=tfplan
        terraform show -json tfplan | eks-teardown check --plan -
        status=0
        timeout --foreground -s INT -k 5m 40m terraform apply tfplan && timeout --foreground -k 1m 3h ./test.sh || status=1
        eks-teardown destroy --cluster "$$CLUSTER" --run "$$BUILDKITE_BUILD_ID" --finish -- -auto-approve
        return "$$status"
      }
      # A cancel leaves ten seconds. The shell runs a trap at once only while it is in `wait`.
      trap 'eks-teardown run-over "$$CLUSTER" --run "$$BUILDKITE_BUILD_ID"; exit 143' TERM
      night &
      wait "$$!"

  # A deployed stack then clears what is left of this run. Without one, the next night's first command does.
  - depends_on: test
    allow_dependency_failure: true
    command: eks-teardown run-over "$$CLUSTER" --run "$$BUILDKITE_BUILD_ID"
