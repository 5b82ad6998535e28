# CodeBuild. The image needs terraform and eks-teardown. CodeBuild sets AWS_REGION itself.
# Raise the project's limit, which is 60 minutes by default and cannot be set here:
#   aws codebuild update-project --name PROJECT --timeout-in-minutes 360
# Do not count on any command after a stop. A deployed stack hears of it if the project is in [[pipelines]].
version: 0.2
env:
  shell: bash
  variables:
    CLUSTER: aws-test-dev-eks

phases:
  pre_build:
    commands:
      - export TF_VAR_run_id="$CODEBUILD_BUILD_ID"
      - eks-teardown check "$CLUSTER" --clear --timeout 70m
      - terraform init
      - terraform plan -out=tfplan
      - terraform show -json tfplan | eks-teardown check --plan -
  # These limits leave the destroy an hour.
  build:
    commands:
      - timeout --foreground -s INT -k 5m 40m terraform apply tfplan
      - timeout --foreground -k 1m 3h ./test.sh
  # This phase runs after a failed build too.
  post_build:
    commands:
      - eks-teardown destroy --cluster "$CLUSTER" --run "$CODEBUILD_BUILD_ID" --finish -- -auto-approve
    # A deployed stack then clears what is left of this run. Without one, the next night's first check does.
    finally:
      - eks-teardown run-over "$CLUSTER" --run "$CODEBUILD_BUILD_ID"
