-- Commits a batch of writes, each on its own terms: it checks a write, then stores it and appends it to the
-- log under the next revision. Redis never rolls a script back, so no check comes after its write.
--
-- KEYS   meta, objects, log, claims, the writer's receipt, and those of history.lua
-- ARGV   batch id, the writer's sequence number, the last revision that it saw, time, bytes in a log segment,
--        bytes and milliseconds of history, then for each write:
--        op, key, expected revision ('' for none), value, author, conditions (JSON)
-- Reply  a line for each write: its revision, 'stale', or 'claimed KEY'
-- Log    op, batch, key, value, previous, author, time

local meta, objects, log, claims, receipt = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local batch, sequence, seenRevision = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local time, segmentBytesMax = ARGV[4], tonumber(ARGV[5])
local FIRST_WRITE, ARGS_PER_WRITE, RECEIPT_SECONDS = 8, 6, 3600

-- A writer that lost our reply sends the batch again, and gets the same reply.
local last = redis.call('HMGET', receipt, 'sequence', 'reply')
if last[1] and tonumber(last[1]) == sequence then
  return last[2]
elseif last[1] and tonumber(last[1]) > sequence then
  return redis.error_reply('ABANDONED a later batch has been committed')
end

local state = redis.call('HMGET', meta, 'revision', 'segmentStart', 'segmentBytes')
local revision, segmentStart, segmentBytes = tonumber(state[1]) or 0, state[2], tonumber(state[3])
if revision < seenRevision then
  return redis.error_reply('REWOUND the store has lost commits')
end

local history = openHistory(revision, time, tonumber(ARGV[6]), tonumber(ARGV[7]))

local function revisionOf(stored)
  return stored and string.match(stored, '^%d+') or ''
end

-- Many writes of a batch rely on the same object, which may be as large as a CRD, so it is read once.
local reliedOn = {}

local function refusal(key, current, expected, conditions)
  if revisionOf(current) ~= expected then
    return 'stale'
  end
  for other, otherRevision in pairs(conditions.unchanged) do
    reliedOn[other] = reliedOn[other] or revisionOf(redis.call('HGET', objects, other))
    if reliedOn[other] ~= otherRevision then
      return 'stale'
    end
  end
  for _, claim in ipairs(conditions.take) do
    if (redis.call('HGET', claims, claim) or key) ~= key then
      return 'claimed ' .. claim
    end
  end
end

local function commit(op, key, expected, value, author, conditions)
  local current = redis.call('HGET', objects, key)
  local refused = refusal(key, current, expected, conditions)
  if refused then
    return refused
  end

  reliedOn[key] = nil
  revision = revision + 1
  -- Lua would print a large number with an exponent.
  local id = string.format('%.0f', revision)
  local previous = current or ''
  redis.call('XADD', log, id .. '-0', 'op', op, 'batch', batch, 'key', key, 'value', value,
    'previous', previous, 'author', author, 'time', time)
  if op == 'put' then
    redis.call('HSET', objects, key, id .. ':' .. value)
  else
    redis.call('HDEL', objects, key)
  end
  if conditions.isRemembered then
    history.record(id, op == 'delete' and 'deleted' or current and 'updated' or 'created', key, author, previous)
  end
  for _, claim in ipairs(conditions.free) do
    redis.call('HDEL', claims, claim)
  end
  for _, claim in ipairs(conditions.take) do
    redis.call('HSET', claims, claim, key)
  end
  segmentBytes = segmentBytes + #value + #previous
  return id
end

local results = {}
for at = FIRST_WRITE, #ARGV, ARGS_PER_WRITE do
  local conditions = cjson.decode(ARGV[at + 5])
  results[#results + 1] = commit(ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3], ARGV[at + 4], conditions)
end

-- The log keeps the segment being filled and the one before, which bounds it in bytes.
local newest = string.format('%.0f', revision)
if segmentBytes >= segmentBytesMax then
  redis.call('XTRIM', log, 'MINID', segmentStart)
  segmentStart, segmentBytes = newest, 0
end
redis.call('HSET', meta, 'revision', newest, 'segmentStart', segmentStart, 'segmentBytes', segmentBytes)
history.close()

local reply = table.concat(results, '\n')
redis.call('HSET', receipt, 'sequence', ARGV[2], 'reply', reply)
redis.call('EXPIRE', receipt, RECEIPT_SECONDS)
return reply
