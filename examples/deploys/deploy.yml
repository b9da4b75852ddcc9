# Copy this to .github/workflows/deploy.yml in each service's repository.
name: Deploy
# Holdpoint finds the run by the key in its name when the reply to a dispatch is lost.
run-name: Deploy ${{ inputs.commit }} to ${{ inputs.environment }} (${{ inputs.key }})

on:
  workflow_dispatch:
    inputs:
      commit: { type: string, required: true }
      environment: { type: string, required: true }
      key: { type: string, required: true }

permissions:
  contents: read

jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: ${{ inputs.environment }}
    concurrency: deploy-${{ inputs.environment }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ inputs.commit }}
      # Your own script. It should exit with 0 only once the new version is serving.
      - run: ./deploy.sh "$ENVIRONMENT"
        env:
          ENVIRONMENT: ${{ inputs.environment }}
