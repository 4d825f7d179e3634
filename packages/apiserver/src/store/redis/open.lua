-- Creates the store if there is none, and starts a new epoch if it has lost commits that the caller saw.
--
-- KEYS   meta, log
-- ARGV   format version, the last revision that the caller saw, the batch that wrote that revision
-- Reply  the store's format version

local meta, log = KEYS[1], KEYS[2]
local format, seenRevision, seenBatch = ARGV[1], ARGV[2], ARGV[3]

local function beginAt(revision)
  local id = string.format('%.0f', revision)
  redis.call('DEL', log)
  redis.call('XADD', log, id .. '-0', 'op', 'begin', 'batch', id)
  redis.call('HSET', meta, 'format', format, 'revision', id, 'segmentStart', id, 'segmentBytes', 0)
end

-- An epoch is the clock in the high bits, so it differs even after two restores of one backup.
-- That allows 1,024 revisions a millisecond, and stays under 2^53 until the year 2248.
local function nextEpoch(revision)
  return math.max(redis.call('TIME')[1] * 1000 * 1024, revision + 1024, seenRevision + 1024)
end

local stored = redis.call('HMGET', meta, 'format', 'revision')
if stored[1] and stored[1] ~= format then
  return stored[1]
end

local revision = tonumber(stored[2]) or 0
local seen = redis.call('XRANGE', log, seenRevision, seenRevision)[1]
local rewritten = seen and seen[2][4] ~= seenBatch
if revision < tonumber(seenRevision) or rewritten then
  beginAt(nextEpoch(revision))
elseif revision == 0 then
  beginAt(1)
end
return format
