# .github/workflows/nightly.yml. Replace YOUR-ORG/eks-teardown@main with where you keep this repository.
name: nightly
on:
  schedule:
    - cron: "17 2 * * *"
concurrency: nightly
permissions:
  contents: read
  id-token: write

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 360 # the steps' own limits leave the destroy an hour of this
    env:
      CLUSTER: aws-test-dev-eks
      TF_VAR_run_id: ${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.CI_ROLE_ARN }}
          aws-region: us-east-1
          role-duration-seconds: 21600 # the default is an hour. Raise the role's MaxSessionDuration to match
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false # the wrapper would keep the state and the plan as step outputs

      - uses: YOUR-ORG/eks-teardown@main
        with:
          command: check
          cluster: ${{ env.CLUSTER }}
          clear: true
          timeout: 70m

      - run: terraform init && terraform plan -out=tfplan && terraform show -json tfplan > plan.json
      - uses: YOUR-ORG/eks-teardown@main
        with:
          command: check
          plan: plan.json

      - id: apply
        # On one SIGINT, Terraform saves its state and releases the lock.
        run: timeout --foreground -s INT -k 5m 40m terraform apply tfplan
      - run: ./test.sh
        timeout-minutes: 180

      # A cancelled job is killed after five minutes, too soon for a destroy.
      - if: ${{ !cancelled() && steps.apply.outcome != 'skipped' }}
        uses: YOUR-ORG/eks-teardown@main
        with:
          command: destroy
          cluster: ${{ env.CLUSTER }}
          finish: true

      # A deployed stack then clears what is left of this run. Without one, the next night's first step does.
      - if: always()
        uses: YOUR-ORG/eks-teardown@main
        with:
          command: run-over
          cluster: ${{ env.CLUSTER }}
