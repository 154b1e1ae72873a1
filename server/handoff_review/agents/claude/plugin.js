// Written by `handoff setup`. It adds what Claude Code's hooks lack: a command that costs no model
// turn, notices in an idle session, Esc, where a prompt came from, and auto mode's verdicts.
const LAUNCHER = __LAUNCHER__
const NOTICES = __NOTICES__
const COMMAND = "handoff-review"
const PERSONS = ["composer", "bridge", "sdk"]

const origins = new Map()
let ownsCommand = false
let turn = null
let prompted = false
// Nothing waits for the hooks on a turn's start and end, so later events wait for this, to keep their order.
let turnNews = Promise.resolve()

async function tell($, event, fields) {
  try {
    const where = { session_id: await $.session.id(), cwd: await $.session.cwd() }
    const stdin = JSON.stringify({ hook_event_name: event, ...where, ...fields })
    return JSON.parse((await $.process.run([LAUNCHER, "hook", "claude"], { stdin })).stdout)
  } catch {
    return {}
  }
}

async function showNotices($) {
  const folder = `${NOTICES}/${await $.session.id()}`
  if (!(await $.fs.exists(folder))) return
  for (const name of (await $.fs.list(folder)).map((entry) => entry.name).sort()) {
    if (!name.endsWith(".txt")) continue
    const text = await $.fs.read(`${folder}/${name}`)
    await $.fs.remove(`${folder}/${name}`)
    showLines($, text)
  }
}

function showLines($, text) {
  for (const line of text.split("\n")) if (line.trim()) $.ui.log(line)
}

// A command's output is drawn as Markdown, and ours holds a reviewer's words.
function fenced(text) {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1)
  return `\n${fence}text\n${text}\n${fence}`
}

export const register = (on) => {
  on("session.start", async ($, e, next) => {
    if (e.isInteractive) $.clock.every(500, () => showNotices($).catch(() => {}))
    await $.command.register({
      name: COMMAND,
      description: "Have a second agent review this session's changes",
      argumentHint: "[focus] | show | accept | reject | feedback | revision | help",
      immediate: true,
    })
    ownsCommand = true
    return next(e)
  })

  on("command.run", { command: "handoff-review" }, async ($, e, next) => {
    if (!ownsCommand) return next(e)
    if (!PERSONS.includes(e.origin.kind)) return { text: `Only a person may run /${COMMAND}.` }
    await turnNews
    const answer = await tell($, "PluginCommand", { words: e.args })
    const text = answer.text ?? "Handoff Review didn't answer. Run `handoff doctor` in a terminal."
    if (!turn) return { text: e.origin.kind === "sdk" ? text : fenced(text), isTextDisplayOnly: true }
    // In mid-turn the model would read a command's output, and findings are the person's to send.
    showLines($, text)
    return {}
  })

  on("prompt.submit", async ($, e, next) => {
    origins.set(e.text, e.origin.kind)
    await turnNews
    return next(e)
  })

  on("classic.UserPromptSubmit", ($, e, next) => {
    const source = origins.get(e.prompt)
    origins.delete(e.prompt)
    prompted = !turn
    return next(source ? { ...e, source } : e)
  })

  on("turn.start", ($, e, next) => {
    if (e.agentId) return next(e)
    turn = { id: e.turnId, stopped: false }
    // A prompt typed during the last turn had its hook then.
    if (!prompted) turnNews = turnNews.then(() => tell($, "PluginTurnStarted"))
    prompted = false
    return next(e)
  })

  on("classic.Stop", async ($, e, next) => {
    if (turn) turn.stopped = true
    await turnNews
    return next(e)
  })

  on("turn.complete", ($, e, next) => {
    if (e.turnId !== turn?.id) return next(e) // a subagent's, or the next has already begun
    // Esc, a declined permission and a server's error all end a turn without Stop.
    if (!turn.stopped) turnNews = turnNews.then(() => tell($, "PluginTurnAbandoned"))
    turn = null
    return next(e)
  })

  on("tool.judge", async ($, e, next) => {
    const verdict = await next(e)
    const call = { tool_name: e.tool, tool_input: e.input, tool_use_id: e.tool_use_id }
    // Not awaited: we only watch.
    $.session.version().then(({ version }) => tell($, "PluginJudged", { ...call, verdict, version }))
    return verdict
  })
}
