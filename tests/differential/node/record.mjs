// Loaded before a program: answers its calls to a model in place of the network, and prints each request's body.
const answers = {
  messages: {
    id: "msg_1",
    type: "message",
    role: "assistant",
    model: "claude-sonnet-4-6",
    content: [{ type: "text", text: "Done." }],
    stop_reason: "end_turn",
    usage: { input_tokens: 1, output_tokens: 1 },
  },
  completions: { id: "1", choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: "Done." } }] },
};

process.env.ANTHROPIC_API_KEY = process.env.OPENAI_API_KEY = "unused";
globalThis.fetch = async (url, { body }) => {
  console.log(body);
  return Response.json(answers[new URL(url).pathname.split("/").at(-1)]);
};
