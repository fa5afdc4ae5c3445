// Written by `editgate setup opencode`, which replaces it and takes it out again.
// It sends opencode's events to `editgate hook opencode`, and adds the MCP server.

import { spawn, spawnSync } from "node:child_process";

// An MCP server's tool has the server's name and `_` before its own.
const TOOLS = /^(read|grep|edit|write|bash|.*_.*)$/;
const MISSING = "editgate is not on PATH, so edits are not guarded and cannot be undone. Install it, or go on without.";
const BLOCK = 2;
const FROM = [];

export const Editgate = async ({ client, directory }) => {
  // The user's copy and the project's are both loaded, and loaded again if the agent goes on after `opencode run` is done.
  const { clients, stopping } = (globalThis.editgate ??= { clients: new WeakSet(), stopping: new Set() });
  if (clients.has(client)) return {};
  clients.add(client);

  const parents = new Map();
  const aborted = new Set();
  // When each running command was started, which is after any wait for permission.
  const started = new Map();
  // A message that is typed while a session is busy belongs to the prompt that it is working on.
  const prompts = new Map();

  const warn = (message) => {
    if (!process.stderr.isTTY) console.error(message);
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
  };

  const rootOf = async (id) => {
    if (!parents.has(id)) parents.set(id, (await client.session.get({ path: { id } })).data?.parentID);
    return parents.get(id) ? rootOf(parents.get(id)) : id;
  };

  const run = (input) =>
    new Promise((resolve) => {
      const child = spawn("editgate", ["hook", "opencode", ...FROM], { cwd: directory });
      const result = { stdout: "", stderr: "" };
      for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (result[name] += text));
      child.on("error", () => resolve({ ...result, isMissing: true }));
      child.on("close", (status) => resolve({ ...result, status }));
      child.stdin.on("error", () => {}).end(input);
    });

  // Gives the reason if the gate blocks, and what it has to tell the agent.
  const send = async (name, id, fields = {}) => {
    const root = await rootOf(id);
    const event = { hook_event_name: name, session_id: root, agent_id: root === id ? undefined : id, cwd: directory };
    const { status, stdout, stderr, isMissing } = await run(JSON.stringify({ ...event, ...fields }));
    if (status === BLOCK) return { reason: stderr };
    const reply = stdout.startsWith("{") ? JSON.parse(stdout) : {};
    const warning = isMissing ? name === "UserPromptSubmit" && MISSING : status ? stderr : reply.systemMessage;
    if (warning) warn(warning);
    return { context: reply.hookSpecificOutput?.additionalContext };
  };

  const aboutTool = async (name, { tool, sessionID, callID }, args) => {
    const duration_ms = started.has(callID) ? Date.now() - started.get(callID) : undefined;
    started.delete(callID);
    return TOOLS.test(tool) ? send(name, sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args, duration_ms }) : {};
  };

  const stop = async (id) => {
    // A subagent's answer has gone to its parent already, whose own stop covers its work.
    if (aborted.delete(id) || (await rootOf(id)) !== id) return;
    const { reason } = await send("Stop", id);
    if (reason) await client.session.prompt({ path: { id }, body: { parts: [{ type: "text", text: reason, synthetic: true }] } });
  };

  return {
    config: async (config) => {
      if (spawnSync("editgate", ["--version"]).error) return;
      config.mcp ??= {};
      config.mcp.editgate ??= { type: "local", command: ["editgate", "mcp", "--lean", ...FROM], timeout: 660000 };
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const prompt = parts.find((part) => part.type === "text" && !part.synthetic)?.text;
      if (prompt === undefined) return;
      aborted.delete(sessionID);
      if (!prompts.has(sessionID)) prompts.set(sessionID, message.id);
      const { context } = await send("UserPromptSubmit", sessionID, { prompt, prompt_id: prompts.get(sessionID) });
      const id = `${parts.at(-1).id}editgate`;
      if (context) parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true });
    },
    "tool.execute.before": async (call, { args }) => {
      const { reason } = await aboutTool("PreToolUse", call, args);
      if (reason) throw new Error(reason);
    },
    "tool.execute.after": async (call, result) => {
      if (call.tool.startsWith("editgate_")) return;
      const { context } = await aboutTool("PostToolUse", call, call.args);
      if (context) result.output += `\n\n${context}`;
    },
    "shell.env": async ({ sessionID, callID }, { env }) => {
      if (callID) started.set(callID, Date.now());
      if (!sessionID) return;
      const root = await rootOf(sessionID);
      env.EDITGATE_SESSION = root === sessionID ? root : `${root}/${sessionID}`;
    },
    event: async ({ event: { type, properties } }) => {
      const { part, sessionID, error } = properties ?? {};
      if (type === "session.error" && error?.name === "MessageAbortedError") aborted.add(sessionID);
      if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
        await aboutTool("PostToolUseFailure", part, part.state.input);
      }
      if (type === "session.idle") {
        prompts.delete(sessionID);
        const stopped = stop(sessionID).catch((cause) => warn(`editgate: ${cause}`));
        stopping.add(stopped);
        await stopped;
        stopping.delete(stopped);
      }
    },
    // `opencode run` waits for this, and for no event's handler.
    dispose: async () => {
      while (stopping.size) await Promise.all(stopping);
    },
  };
};
