// Written by `mmr-hooks install`. `mmr-hooks uninstall` removes it.
import { execFile } from "node:child_process"

export const MmrHooks = async ({ directory }) => {
  // A fault here must never stop the agent's command, so it counts as having nothing to say.
  const ask = (command, input, output) =>
    new Promise((resolve) => {
      const child = execFile("/bin/sh", ["-c", command], { cwd: directory }, (_, text) => resolve(text))
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ input, output }))
    })
      .then(JSON.parse)
      .catch(() => ({}))

  return {
    "tool.execute.before": async (input, output) => {
      if (input.tool !== "bash") return
      const reply = await ask(@PRE@, input, output)
      if (reply.decision === "deny") throw new Error(reply.reason)
    },
    "tool.execute.after": async (input, output) => {
      if (input.tool !== "bash") return
      const reply = await ask(@POST@, input, output)
      if (reply.additionalContext) output.output += `\n${reply.additionalContext}`
    },
  }
}
