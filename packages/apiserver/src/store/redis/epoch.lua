-- Goes in front of each script that can begin the log afresh. Their first two KEYS are meta and log.

local meta, log = KEYS[1], KEYS[2]

local function beginAt(revision)
  local id = string.format('%.0f', revision)
  redis.call('DEL', log)
  redis.call('XADD', log, id .. '-0', 'op', 'begin', 'batch', id)
  redis.call('HSET', meta, 'revision', id, 'segmentStart', id, 'segmentBytes', 0)
end

-- An epoch is the clock in the high bits, so it differs even after two restores of one backup.
-- That allows 1,024 revisions a millisecond, and stays under 2^53 until the year 2248. Where the clock is
-- behind, the jump is still longer than any run of lost commits.
local function beginEpochAfter(seenRevision)
  local time = redis.call('TIME')
  local nowMs = time[1] * 1000 + math.floor(time[2] / 1000)
  local revision = tonumber(redis.call('HGET', meta, 'revision')) or 0
  beginAt(math.max(nowMs * 1024, math.max(revision, tonumber(seenRevision)) + 2 ^ 24))
end

