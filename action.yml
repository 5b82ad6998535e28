name: eks-teardown
description: Check that a test cluster's names are free, destroy it with retries, or say that its run is over.

inputs:
  command:
    description: check, destroy or run-over.
    required: true
  cluster:
    description: The cluster's name or ARN. check can take it from a plan, and destroy from the state.
  region:
    description: By default the state's, the ARN's or the environment's.
  run:
    description: For destroy and run-over, the value of the run tag. Make it empty for a root without that tag.
    default: ${{ github.run_id }}-${{ github.run_attempt }}
  wait:
    description: For check, how long to wait for a clean-up, such as 45m.
  clear:
    description: For check, true to clear an expired run that holds the names.
    default: "false"
  plan:
    description: For check, a file with the output of `terraform show -json` of a saved plan.
  timeout:
    description: For check with clear, and for destroy, when to start no further deletion, such as 70m.
  args:
    description: For destroy, Terraform's arguments, one on each line.
    default: -auto-approve
  attempts:
    description: For destroy, how often to try.
  finish:
    description: For destroy, true to clear the rest after the last failure.
    default: "false"
  delete-data:
    description: With finish or clear, the classes of data that may go for good, such as "databases buckets".
  terraform:
    description: For destroy, the program. By default terraform, or else tofu.
  webhook:
    description: For run-over, the stack's WebhookUrl. By default the message goes by PutEvents.
  webhook-secret:
    description: For run-over, the webhook's secret.
  working-directory:
    description: The Terraform root.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install eks-teardown
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv="$RUNNER_TEMP/eks-teardown"
        if [ ! -x "$venv/bin/eks-teardown" ]; then
          "$PYTHON" -m venv "$venv"
          "$venv/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/requirements/demo.txt" "$GITHUB_ACTION_PATH"
        fi

    # Inputs reach the script only as variables, so none can become a command.
    - name: Run eks-teardown
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        IN_COMMAND: ${{ inputs.command }}
        IN_CLUSTER: ${{ inputs.cluster }}
        IN_REGION: ${{ inputs.region }}
        IN_RUN: ${{ inputs.run }}
        IN_WAIT: ${{ inputs.wait }}
        IN_CLEAR: ${{ inputs.clear }}
        IN_PLAN: ${{ inputs.plan }}
        IN_TIMEOUT: ${{ inputs.timeout }}
        IN_ARGS: ${{ inputs.args }}
        IN_ATTEMPTS: ${{ inputs.attempts }}
        IN_FINISH: ${{ inputs.finish }}
        IN_DELETE_DATA: ${{ inputs.delete-data }}
        IN_TERRAFORM: ${{ inputs.terraform }}
        IN_WEBHOOK: ${{ inputs.webhook }}
        EKS_TEARDOWN_WEBHOOK_SECRET: ${{ inputs.webhook-secret }}
      run: |
        words=("$IN_COMMAND")
        option() { if [ -n "$2" ]; then words+=("$1=$2"); fi; }
        refuse() { echo "::error::$1"; exit 2; }
        switch() {
          case "$2" in
            true) words+=("--$1") ;;
            false) ;;
            *) refuse "$1: write true or false." ;;
          esac
        }
        limits() {
          option --timeout "$IN_TIMEOUT"
          read -ra classes <<< "${IN_DELETE_DATA//[,$'\r\n']/ }"
          for class in "${classes[@]}"; do option --delete-data "$class"; done
        }
        option --region "$IN_REGION"
        case "$IN_COMMAND" in
          check)
            option --wait "$IN_WAIT"
            option --plan "$IN_PLAN"
            switch clear "$IN_CLEAR"
            if [ "$IN_CLEAR" = true ]; then limits; fi
            words+=("--markdown=$GITHUB_STEP_SUMMARY" -- ${IN_CLUSTER:+"$IN_CLUSTER"}) ;;
          run-over)
            option --webhook "$IN_WEBHOOK"
            words+=("--run=$IN_RUN" -- "$IN_CLUSTER") ;;
          destroy)
            option --cluster "$IN_CLUSTER"
            option --run "$IN_RUN"
            option --attempts "$IN_ATTEMPTS"
            option --terraform "$IN_TERRAFORM"
            switch finish "$IN_FINISH"
            limits
            words+=("--markdown=$GITHUB_STEP_SUMMARY" --)
            while read -r word; do
              if [ -n "$word" ]; then words+=("$word"); fi
            done <<< "$IN_ARGS" ;;
          *) refuse "command: write check, destroy or run-over." ;;
        esac
        # With exec, the signal of a cancelled job reaches Terraform.
        exec "$RUNNER_TEMP/eks-teardown/bin/eks-teardown" "${words[@]}"
