import { constants, deflateRawSync, inflateRawSync } from "node:zlib";
import { ProtocolError } from "../channel";

const BLOCK_BYTES_MAX = 16 * 1024;
const WINDOW_BYTES = 32 * 1024;
const FLUSHED = { finishFlush: constants.Z_SYNC_FLUSH };

// The dictionary of SPDY/3's specification: words with their lengths, and then a run of text.
const WORDS =
  "options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,accept-ranges," +
  "age,allow,authorization,cache-control,connection,content-base,content-encoding,content-language," +
  "content-length,content-location,content-md5,content-range,content-type,date,etag,expect,expires,from," +
  "host,if-match,if-modified-since,if-none-match,if-range,if-unmodified-since,last-modified,location," +
  "max-forwards,pragma,proxy-authenticate,proxy-authorization,range,referer,retry-after,server,te,trailer," +
  "transfer-encoding,upgrade,user-agent,vary,via,warning,www-authenticate,method,get,status,200 OK,version," +
  "HTTP/1.1,url,public,set-cookie,keep-alive,origin";
const TEXT =
  "100101201202205206300302303304305306307402405406407408409410411412413414415416417502504505" +
  "203 Non-Authoritative Information204 No Content301 Moved Permanently400 Bad Request401 Unauthorized" +
  "403 Forbidden404 Not Found500 Internal Server Error501 Not Implemented503 Service Unavailable" +
  "Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec 00:00:00 Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMT" +
  "chunked,text/html,image/png,image/jpg,image/gif,application/xml,application/xhtml+xml,text/plain," +
  "text/javascript,publicprivatemax-age=gzip,deflate,sdchcharset=utf-8charset=iso-8859-1,utf-,*,enq=0.";

export const DICTIONARY = Buffer.from(
  WORDS.replace(/([^,]+),?/g, (_match, word: string) => `\0\0\0${String.fromCharCode(word.length)}${word}`) +
    TEXT,
);

/** zlib's header: the method, "with a dictionary", and that dictionary's Adler-32. */
const ZLIB_HEADER = Buffer.from("78bbe3c6a7c2", "hex");

/**
 * Each direction's header blocks form one zlib stream, flushed after each block. So a block can be inflated
 * on its own, given the text before it as its dictionary, and an idle connection holds no zlib state.
 */
export class HeaderCodec {
  private window: Buffer | undefined;
  private hasEncoded = false;

  /** We never have a header to send. */
  encodeEmpty(): Buffer {
    const block = deflateRawSync(Buffer.alloc(4), FLUSHED);
    const isFirst = !this.hasEncoded;
    this.hasEncoded = true;
    return isFirst ? Buffer.concat([ZLIB_HEADER, block]) : block;
  }

  decode(compressed: Buffer): Map<string, string> {
    if (!this.window && !compressed.subarray(2, ZLIB_HEADER.length).equals(ZLIB_HEADER.subarray(2)))
      throw new ProtocolError("headers are not compressed with the dictionary of SPDY/3");
    const dictionary = this.window ?? DICTIONARY;
    try {
      const block = inflateRawSync(compressed.subarray(this.window ? 0 : ZLIB_HEADER.length), {
        ...FLUSHED,
        dictionary,
        maxOutputLength: BLOCK_BYTES_MAX,
      });
      this.window = Buffer.concat([dictionary, block]).subarray(-WINDOW_BYTES);
      return parsePairs(block);
    } catch (error) {
      throw new ProtocolError(`headers are damaged or too long: ${(error as Error).message}`);
    }
  }
}

function parsePairs(block: Buffer): Map<string, string> {
  let at = 4;
  const next = () => {
    const start = at + 4;
    at = start + block.readUInt32BE(at);
    if (at > block.length) throw new Error("one runs past the end");
    return block.toString("utf8", start, at);
  };
  const headers = new Map<string, string>();
  for (let left = block.readUInt32BE(0); left > 0; left--) headers.set(next().toLowerCase(), next());
  return headers;
}
