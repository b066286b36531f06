<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:ns1="urn:fines">
  <soapenv:Body>
    <ns1:GetFine>
      <ns1:days>3</ns1:days>
    </ns1:GetFine>
  </soapenv:Body>
</soapenv:Envelope>
