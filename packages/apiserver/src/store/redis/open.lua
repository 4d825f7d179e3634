-- Creates the store if there is none, and starts a new epoch if it has lost commits, or may have.
--
-- KEYS   meta, log
-- ARGV   format version, the last revision that the caller saw, the batch that wrote that revision,
--        the primary's replication id ('' for a Redis that stands alone)
-- Reply  the store's format version

local meta, log = KEYS[1], KEYS[2]
local format, seenRevision, seenBatch, lineage = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local function beginAt(revision)
  local id = string.format('%.0f', revision)
  redis.call('DEL', log)
  redis.call('XADD', log, id .. '-0', 'op', 'begin', 'batch', id)
  redis.call('HSET', meta, 'format', format, 'revision', id, 'segmentStart', id, 'segmentBytes', 0)
end

-- An epoch is the clock in the high bits, so it differs even after two restores of one backup.
-- That allows 1,024 revisions a millisecond, and stays under 2^53 until the year 2248. Where the clock is
-- behind, the jump is still longer than any run of lost commits.
local function nextEpoch(revision)
  local time = redis.call('TIME')
  local nowMs = time[1] * 1000 + math.floor(time[2] / 1000)
  return math.max(nowMs * 1024, math.max(revision, tonumber(seenRevision)) + 2 ^ 24)
end

local stored = redis.call('HMGET', meta, 'format', 'revision', 'lineage')
if stored[1] and stored[1] ~= format then
  return stored[1]
end

local revision = tonumber(stored[2]) or 0
local seen = redis.call('XRANGE', log, seenRevision, seenRevision)[1]
local rewritten = seen and seen[2][4] ~= seenBatch
-- A new primary may lack commits that only another server saw, so nobody can vouch for it.
local tookOver = revision > 0 and lineage ~= '' and lineage ~= stored[3]
if revision < tonumber(seenRevision) or rewritten or tookOver then
  beginAt(nextEpoch(revision))
elseif revision == 0 then
  beginAt(1)
end
if lineage ~= '' then
  redis.call('HSET', meta, 'lineage', lineage)
end
return format
