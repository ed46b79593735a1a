// Comes last, when every bundle has been recorded.
import { writeNotices } from "../notices.mjs";

writeNotices();
