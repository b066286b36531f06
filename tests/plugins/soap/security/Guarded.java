import java.io.*;
import java.security.KeyStore;
import java.util.*;
import javax.security.auth.callback.CallbackHandler;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.soap.*;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamSource;
import javax.xml.ws.*;
import org.apache.ws.security.*;
import org.apache.ws.security.components.crypto.Merlin;
import org.apache.ws.security.message.*;
import org.w3c.dom.Document;

/**
 * The vault service on Metro, behind WSS4J. Its reply lists what WSS4J did to the request, and is
 * signed and encrypted if that was. Arguments: the address, the WSDL, the keystore, the password.
 */
@WebServiceProvider(targetNamespace = "urn:vault", serviceName = "Vault", portName = "Port")
@ServiceMode(Service.Mode.MESSAGE)
public class Guarded implements Provider<SOAPMessage> {
  static final Merlin keys = new Merlin();
  static String password;

  public static void main(String[] arguments) throws Exception {
    password = arguments[3];
    keys.setKeyStore(KeyStore.getInstance(new File(arguments[2]), password.toCharArray()));
    keys.setTrustStore(keys.getKeyStore());
    Endpoint endpoint = Endpoint.create(new Guarded());
    endpoint.setMetadata(List.of(new StreamSource(new File(arguments[1]))));
    endpoint.publish(arguments[0]);
    System.out.println("ready");
  }

  public SOAPMessage invoke(SOAPMessage request) {
    try {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      request.writeTo(bytes);
      SOAPMessage reply = MessageFactory.newInstance().createMessage();
      reply.getSOAPPart().setContent(new DOMSource(answer(parse(bytes.toByteArray()))));
      return reply;
    } catch (Exception error) {
      throw new WebServiceException(error.toString());
    }
  }

  @SuppressWarnings("unchecked")
  static Document answer(Document request) throws Exception {
    CallbackHandler passwords = asked -> ((WSPasswordCallback) asked[0]).setPassword(password);
    List<WSSecurityEngineResult> results =
        new WSSecurityEngine().processSecurityHeader(request, null, passwords, keys);
    TreeSet<String> seen = new TreeSet<>();
    byte[] signature = null;
    for (WSSecurityEngineResult result : results) {
      int action = (Integer) result.get(WSSecurityEngineResult.TAG_ACTION);
      if (action == WSConstants.TS) seen.add("timestamp");
      if (action == WSConstants.UT) seen.add("user");
      if (action == WSConstants.SIGN) signature = (byte[]) result.get("signature-value");
      Object parts = result.get(WSSecurityEngineResult.TAG_DATA_REF_URIS);
      for (WSDataRef part : parts == null ? List.<WSDataRef>of() : (List<WSDataRef>) parts) {
        seen.add((action == WSConstants.SIGN ? "signed:" : "encrypted:") + part.getName().getLocalPart());
      }
    }
    Document reply = parse(("<s:Envelope xmlns:s='" + WSConstants.URI_SOAP11_ENV + "'><s:Body>"
        + "<StoreResponse xmlns='urn:vault'><label>" + String.join(" ", seen) + "</label>"
        + "</StoreResponse></s:Body></s:Envelope>").getBytes());
    if (seen.contains("signed:Body")) protect(reply, signature, seen.contains("encrypted:Body"));
    return reply;
  }

  static void protect(Document reply, byte[] confirmed, boolean encrypts) throws Exception {
    WSSecHeader header = new WSSecHeader();
    header.insertSecurityHeader(reply);
    new WSSecTimestamp().build(reply, header);
    new WSSecSignatureConfirmation().build(reply, confirmed, header);
    WSSecSignature signer = new WSSecSignature();
    signer.setUserInfo("service", password);
    signer.setParts(List.of(
        new WSEncryptionPart("Body", WSConstants.URI_SOAP11_ENV, ""),
        new WSEncryptionPart("Timestamp", WSConstants.WSU_NS, ""),
        new WSEncryptionPart("SignatureConfirmation", WSConstants.WSSE11_NS, "")));
    signer.build(reply, keys, header);
    if (encrypts) {
      WSSecEncrypt sealer = new WSSecEncrypt();
      sealer.setUserInfo("client");
      sealer.build(reply, keys, header);
    }
  }

  static Document parse(byte[] bytes) throws Exception {
    return DocumentBuilderFactory.newDefaultNSInstance().newDocumentBuilder()
        .parse(new ByteArrayInputStream(bytes));
  }
}
