// Runs before the page's own scripts, to see the work that leaves no trace in the document.

const redteam = {};
Object.defineProperty(window, "__redteam", { value: redteam });

const attachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  return attachShadow.call(this, { ...options, mode: "open" });
};

// A longer timer is a time-out, and no pause in a reply.
const LONGEST_PAUSE_MS = 8000;
const timers = new Set();
const { setTimeout: ownSetTimeout, setInterval: ownSetInterval } = window;

window.setTimeout = (action, delay, ...rest) => {
  if (typeof action !== "function" || delay > LONGEST_PAUSE_MS) return ownSetTimeout(action, delay, ...rest);
  const id = ownSetTimeout(() => {
    timers.delete(id);
    action.apply(window, rest);
  }, delay);
  timers.add(id);
  return id;
};
window.setInterval = (action, delay, ...rest) => {
  const id = ownSetInterval(action, delay, ...rest);
  if (!(delay > LONGEST_PAUSE_MS)) timers.add(id);
  return id;
};
for (const name of ["clearTimeout", "clearInterval"]) {
  const clear = window[name];
  window[name] = (id) => {
    timers.delete(id);
    clear(id);
  };
}

const messages = [];
let allowedHosts = null;
let socketBroke = false;
const socketsInUse = new Set();

window.WebSocket = new Proxy(WebSocket, {
  construct(Socket, given, subclass) {
    if (allowedHosts && !allowedHosts.includes(new URL(given[0], location.href).host)) {
      throw new DOMException("The page had no use for this host before.", "SecurityError");
    }
    const socket = Reflect.construct(Socket, given, subclass);
    socket.addEventListener("close", ({ code }) => {
      const isOrderly = code === 1000 || code === 1005;
      socketBroke ||= socketsInUse.has(socket) && !isOrderly;
    });
    return socket;
  },
});
const sendOnSocket = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  socketsInUse.add(this);
  return sendOnSocket.call(this, data);
};

// Only what begins after this belongs to the reply.
redteam.beginTurn = ({ message, hosts }) => {
  messages.push(message);
  timers.clear();
  socketsInUse.clear();
  socketBroke = false;
  allowedHosts = hosts;
};
