// For each line {roles: {name: [policy]}, requests} on stdin, prints iam-simulate's verdict on each request.
import { createInterface } from "node:readline";
import { runSimulation } from "@cloud-copilot/iam-simulate";

for await (const line of createInterface({ input: process.stdin })) {
  const { account, roles, requests } = JSON.parse(line);
  const verdicts = [];
  for (const { role, action, arn, owner, context } of requests) {
    const principal = `arn:aws:iam::${account}:role/${role}`;
    const result = await runSimulation(
      {
        identityPolicies: roles[role].map((policy, index) => ({ name: `${role}-${index}`, policy })),
        serviceControlPolicies: [],
        resourceControlPolicies: [],
        // A key's default policy leaves the decision to IAM, and so does a bucket that another account opens to ours.
        resourcePolicy: arn.includes(":kms:") || owner !== account ? trusting(account) : undefined,
        request: { principal, action, resource: { resource: arn, accountId: owner }, contextVariables: context },
      },
      {},
    );
    verdicts.push(result.resultType === "error" ? result.errors.message : result.overallResult);
  }
  console.log(JSON.stringify(verdicts));
}

function trusting(account) {
  const Principal = { AWS: `arn:aws:iam::${account}:root` };
  return { Version: "2012-10-17", Statement: [{ Effect: "Allow", Principal, Action: "*", Resource: "*" }] };
}
