"""A LangGraph agent with one tool, around a scripted model."""

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def refund(order: str) -> str:
    """Refund an order."""
    return "done"


def model(state: MessagesState):
    last = state["messages"][-1]
    if last.type == "tool":
        return {"messages": [AIMessage([{"type": "text", "text": "Refunded."}])]}
    if "refund" in last.text:
        call = {"name": "refund", "args": {"order": "7"}, "id": "call_1"}
        return {"messages": [AIMessage("", tool_calls=[call])]}
    if "open" in last.text:
        return {"messages": [AIMessage("At nine.")]}
    heard = [message.text for message in state["messages"] if message.type == "human"]
    return {"messages": [AIMessage(f"I heard {' and '.join(heard)}")]}


builder = StateGraph(MessagesState).add_node(model).add_node("tools", ToolNode([refund]))
builder.add_edge(START, "model").add_conditional_edges("model", tools_condition)
graph = builder.add_edge("tools", "model").compile()
