-- Creates the store if there is none, and starts a new epoch if it has lost commits, or may have.
--
-- KEYS   meta, log
-- ARGV   format version, the last revision that the caller saw, the batch that wrote that revision,
--        the primary's replication id ('' for a Redis that stands alone)
-- Reply  the store's format version

local format, seenRevision, seenBatch, lineage = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local stored = redis.call('HMGET', meta, 'format', 'revision', 'lineage')
if stored[1] == '1' then
  -- It differs only in that its Secrets are in the clear.
  redis.call('HSET', meta, 'resealing', 1)
elseif stored[1] and stored[1] ~= format then
  return stored[1]
end

local revision = tonumber(stored[2]) or 0
local seen = redis.call('XRANGE', log, seenRevision, seenRevision)[1]
local rewritten = seen and seen[2][4] ~= seenBatch
-- A new primary may lack commits that only another server saw, so nobody can vouch for it.
local tookOver = revision > 0 and lineage ~= '' and lineage ~= stored[3]
if revision < tonumber(seenRevision) or rewritten or tookOver then
  beginEpochAfter(seenRevision)
elseif revision == 0 then
  beginAt(1)
end
redis.call('HSET', meta, 'format', format)
if lineage ~= '' then
  redis.call('HSET', meta, 'lineage', lineage)
end
return format
