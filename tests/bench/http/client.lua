-- One client of load.py, for wrk with a thread a connection. It opens its session, if the job has one, and then
-- sends the bodies in turn.
local ffi = require("ffi")
ffi.cdef("int usleep(unsigned);")

local threads = 0
function setup(thread)
  threads = threads + 1
  thread:set("number", threads)
end

local requests, opening, start_file, sent, trial_call = {}, nil, nil, 0, false

function init(args)
  local folder, clients, count, content_type, path, query = unpack(args)
  local session = query and "/v1/sessions/load-" .. number or ""
  for i = 1, tonumber(count) do
    local file = assert(io.open(folder .. "/" .. i, "rb"))
    local body, headers = file:read("*a"), {["Content-Type"] = content_type}
    file:close()
    requests[i] = wrk.format("POST", session .. path, headers, body)
    opening = opening or (query and wrk.format("PUT", session .. query, headers, body) or requests[i])
  end
  -- wrk calls request() once in its first thread only to check it, and starts its clock with the last thread.
  start_file, sent, trial_call = folder .. "/start", query and 0 or number, number == 1
  if number == tonumber(clients) then io.open(start_file, "w"):close() end
end

function request()
  if trial_call then
    trial_call = false
    return opening
  end
  if start_file then
    while not io.open(start_file) do ffi.C.usleep(2000) end
    start_file = nil
    return opening
  end
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format("RESULT %d %d %d %d %d %d", summary.requests, summary.duration, latency:percentile(50),
    latency:percentile(99), errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
