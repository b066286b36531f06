body: |
  <soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/">
    <soap:Body>
      <m:GetFineResponse xmlns:m="urn:library:fines">
        <m:amount>4.50</m:amount>
        <m:title>Tom &amp; "Jerry" &lt;2&gt;</m:title>
        <m:asOf>2026-09-14T08:12:45Z</m:asOf>
      </m:GetFineResponse>
    </soap:Body>
  </soap:Envelope>
contentType: text/xml; charset=utf-8
ignore:
  - //asOf
savedAt: '2026-09-14T08:12:45.120Z'
