<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:fin="urn:library:fines">
  <soapenv:Header/>
  <soapenv:Body>
    <fin:GetFine><fin:member>nobody</fin:member></fin:GetFine>
  </soapenv:Body>
</soapenv:Envelope>
