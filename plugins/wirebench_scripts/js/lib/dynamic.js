// The dynamic variables, such as `{{$guid}}`. Mail and web addresses are under reserved names.
const run = require("core/run");

const between = (low, high) => low + Math.floor(Math.random() * (high - low + 1));
const pick = (choices) => choices[between(0, choices.length - 1)];
const oneOf = (text) => () => pick(text.split(text.includes(",") ? "," : " "));
const several = (count, make, separator = " ") => Array.from({ length: count }, make).join(separator);
const digits = (count) => several(count, () => between(0, 9), "");
const hex = (count) => several(count, () => between(0, 15).toString(16), "");
const letter = () => between(0, 35).toString(36);
const inDays = (low, high) => () => String(new Date(Date.now() + between(low * 864e5, high * 864e5)));

const first = oneOf("Ada Alan Amara Bruno Chen Dara Elif Farid Grace Hugo Ines Jonas Kira Luis Maya Noor Omar Priya Rosa Sven Tara Uma Vera Wim Yuki Zoe");
const last = oneOf("Abbott Berg Costa Dietrich Evans Fischer Garcia Haddad Ito Jensen Kumar Lopez Meyer Novak Okafor Park Quinn Rossi Silva Tanaka Vogel Weber Young");
const noun = oneOf("alarm array bandwidth bus card circuit driver feed firewall matrix monitor panel pixel port program sensor system");
const adjective = oneOf("auxiliary digital haptic mobile neural online open optical primary redundant solid virtual wireless");
const verb = oneOf("bypass calculate compress connect copy generate index navigate parse program quantify transmit");
const lorem = oneOf("lorem ipsum dolor sit amet elit sed tempor labore magna aliqua enim minim veniam quis nisi");
const product = oneOf("Ball Bike Chair Cheese Gloves Hat Keyboard Mouse Pizza Shirt Shoes Soap Table Towels");
const suffix = oneOf("Inc LLC Group Ltd");
const sentence = () => `${several(between(4, 9), lorem).replace(/^./, (start) => start.toUpperCase())}.`;
const paragraph = () => several(3, sentence);
const phrase = () => `${verb()} the ${adjective()} ${noun()}`;
const user = () => `${first()}.${last()}${digits(5)}`;
const domain = () => `${noun()}${digits(3)}.example.com`;
const street = () => `${last()} ${pick(["Street", "Road", "Lane", "Avenue"])}`;
const extension = oneOf("pdf png jpg txt csv json");
const uuid = () => require("lib/uuid").v4();

const RANDOM = {
  UUID: uuid,
  Int: () => between(0, 1000),
  Boolean: oneOf("true false"),
  AlphaNumeric: letter,
  Color: oneOf("red green blue yellow orange purple teal grey"),
  HexColor: () => `#${hex(6)}`,
  Abbreviation: oneOf("SQL PCI JSON XML HTTP SSL RAM"),
  IP: () => several(4, () => between(1, 254), "."),
  IPV6: () => several(8, () => hex(4), ":"),
  MACAddress: () => several(6, () => hex(2), ":"),
  Password: () => several(15, letter, ""),
  Locale: oneOf("en de fr es it nl pl ja"),
  Protocol: oneOf("http https"),
  Semver: () => several(3, () => between(0, 9), "."),
  UserAgent: () => `Mozilla/5.0 (X11; Linux x86_64) Firefox/${between(90, 130)}.0`,
  FirstName: first,
  LastName: last,
  FullName: () => `${first()} ${last()}`,
  NamePrefix: oneOf("Mr Mrs Ms Dr"),
  NameSuffix: oneOf("Jr. Sr. II PhD"),
  "JobArea Department": oneOf("Accounts Marketing Operations Research Security"),
  JobType: oneOf("Analyst Designer Engineer Manager"),
  JobTitle: () => `Senior ${RANDOM.JobType()}`,
  PhoneNumber: () => `${between(200, 999)}-555-01${digits(2)}`,
  PhoneNumberExt: () => `${between(1, 99)}-${RANDOM.PhoneNumber()}`,
  City: () => last() + pick(["ville", "town", "burg", "port"]),
  StreetName: street,
  StreetAddress: () => `${between(1, 9999)} ${street()}`,
  Country: oneOf("Brazil Canada France Germany India Japan Kenya Norway"),
  CountryCode: oneOf("BR CA FR DE IN JP KE NO"),
  Latitude: () => (Math.random() * 180 - 90).toFixed(4),
  Longitude: () => (Math.random() * 360 - 180).toFixed(4),
  "ImageUrl AvatarImage": () => `https://${domain()}/${hex(8)}.png`,
  "BankAccount": () => digits(8),
  BankAccountName: oneOf("Checking Account,Savings Account,Investment Account"),
  CreditCardMask: () => digits(4),
  TransactionType: oneOf("deposit withdrawal payment invoice"),
  CurrencyCode: oneOf("USD EUR GBP JPY CHF"),
  CurrencyName: oneOf("US Dollar,Euro,Pound Sterling,Yen"),
  CurrencySymbol: oneOf("$ € £ ¥"),
  CompanyName: () => `${last()} - ${last()} ${suffix()}`,
  CompanySuffix: suffix,
  "Phrase CatchPhrase Bs": phrase,
  "Noun Word BsNoun CatchPhraseNoun DomainWord": noun,
  "Adjective BsAdjective CatchPhraseAdjective CatchPhraseDescriptor ProductAdjective": adjective,
  "Verb BsBuzz": verb,
  Words: () => several(between(2, 4), noun),
  DateFuture: inDays(1, 365),
  DatePast: inDays(-365, -1),
  DateRecent: inDays(-1, 0),
  Weekday: oneOf("Monday Tuesday Wednesday Thursday Friday Saturday Sunday"),
  Month: oneOf("January February March April May June July August September October November December"),
  DomainName: domain,
  DomainSuffix: oneOf("com net org"),
  "Email ExampleEmail": () => `${user()}@example.com`,
  UserName: user,
  Url: () => `https://${domain()}`,
  "FileName CommonFileName": () => `${noun()}_${digits(4)}.${extension()}`,
  "FileExt CommonFileExt": extension,
  MimeType: oneOf("application/json application/pdf image/png text/plain"),
  Price: () => `${between(1, 999)}.00`,
  Product: product,
  ProductMaterial: oneOf("Cotton Granite Plastic Steel Wooden"),
  ProductName: () => `${adjective()} ${RANDOM.ProductMaterial()} ${product()}`,
  LoremWord: lorem,
  LoremWords: () => several(3, lorem),
  LoremSlug: () => several(3, lorem, "-"),
  LoremSentence: sentence,
  "LoremSentences LoremParagraph LoremText": paragraph,
  "LoremParagraphs LoremLines": () => several(3, paragraph, "\n"),
};

const MAKERS = new Map([
  ["$guid", uuid],
  ["$timestamp", () => Math.round(Date.now() / 1000)],
  ["$isoTimestamp", () => new Date().toISOString()],
  ...Object.entries(RANDOM).flatMap(([names, make]) => names.split(" ").map((name) => [`$random${name}`, make])),
]);

// Postman's other names. One that it lacks too stays in the text, as it does there.
const LACKING = /^\$random(\w+Image|ImageDataUri|BankAccount(Bic|Iban)|Bitcoin|Database\w+|Ingverb|JobDescriptor|(Common)?FileType|(File|Directory)Path)$/;

exports.make = (name) => {
  if (MAKERS.has(name)) return String(MAKERS.get(name)());
  if (LACKING.test(name)) run.unsupported(`The variable {{${name}}}`);
  return undefined;
};
