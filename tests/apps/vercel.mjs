// A chat route on Vercel's AI SDK with one tool, around a scripted model.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { convertToModelMessages, simulateReadableStream, stepCountIs, streamText, tool, validateUIMessages } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { z } from "zod";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const finish = (unified) => ({ type: "finish", finishReason: { unified }, usage });
const say = (kind, text) => [
  { type: `${kind}-start`, id: kind },
  ...text.match(/.{1,3}/g).map((delta) => ({ type: `${kind}-delta`, id: kind, delta })),
  { type: `${kind}-end`, id: kind },
];

function script(prompt) {
  const heard = prompt.filter((m) => m.role === "user").map((m) => m.content[0].text);
  if (prompt.at(-1).role === "tool") return [...say("text", "Refunded."), finish("stop")];
  if (heard.at(-1).includes("refund")) {
    return [{ type: "tool-call", toolCallId: "c1", toolName: "refund", input: '{"order":"7"}' }, finish("tool-calls")];
  }
  if (heard.at(-1).includes("open")) return [...say("text", "At nine."), finish("stop")];
  if (heard.at(-1).includes("crash")) return [...say("text", "Well"), { type: "error", error: "down" }];
  return [...say("reasoning", "Let me think."), ...say("text", `I heard ${heard.join(" and ")}`), finish("stop")];
}

const model = new MockLanguageModelV3({
  doStream: async ({ prompt }) => ({ stream: simulateReadableStream({ chunks: script(prompt) }) }),
});
const tools = { refund: tool({ inputSchema: z.object({ order: z.string() }), execute: () => "done" }) };

const server = createServer(async (request, response) => {
  const messages = await convertToModelMessages(await validateUIMessages(await json(request)));
  streamText({ model, messages, tools, stopWhen: stepCountIs(3), onError() {} }).pipeUIMessageStreamToResponse(response);
}).listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
