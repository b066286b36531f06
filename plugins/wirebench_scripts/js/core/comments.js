// Both tools let a JSON body have comments, and send it without them.
const STRING_OR_COMMENT = /("(?:[^"\\]|\\[^])*")|\/\/.*|\/\*[^]*?\*\//g;

exports.withoutComments = (text) => (/\/[/*]/.test(text) ? text.replace(STRING_OR_COMMENT, "$1") : text);
